"""The two ways to run: everything in one process, or one service of a cluster."""

from ian_common import disk
from ian_common.errors import CannotStart
from ian_common.settings import Settings
from ian_server import platforms, process, services, telemetry
from ian_server.data_folder import DataFolder
from ian_server.owner import ensure_owner


async def serve_embedded(folder: DataFolder, host: str, port: int) -> None:
    settings = Settings.load()
    telemetry.configure_logging(settings, "server")
    async with platforms.embedded(_reachable_at(settings, host, port), folder) as site:
        platform = await platforms.platform_at(site)
        with process.bind(host, port) as listener, telemetry.serving_metrics(host, settings):
            async with (
                disk.watching(folder.path),
                services.running(platform, services.SERVICES) as app,
            ):
                # Last, so that a start which fails does not use up the one showing of the key.
                credentials = await ensure_owner(platform)
                url = platform.settings.public_url
                print(f"ianagents is running at {url}, with its data in {folder.path}", flush=True)
                if credentials:
                    print(f"\n{credentials.announcement(platform.settings)}", flush=True)
                await process.serve_until_stopped(app, listener, settings)


async def run_in_cluster(service: str, host: str, port: int) -> None:
    if service not in services.SERVICES:
        raise CannotStart(f"There is no such service. Choose from {', '.join(services.SERVICES)}.")
    settings = Settings.load()
    telemetry.configure_logging(settings, service)
    async with platforms.cluster(_reachable_at(settings, host, port)) as site:
        platform = await platforms.platform_at(site)
        if settings.owner_key:
            await ensure_owner(platform)
        async with services.running(platform, [service]) as app:
            with process.bind(host, port) as listener, telemetry.serving_metrics(host, settings):
                await process.serve_until_stopped(app, listener, settings)


async def migrate_cluster() -> None:
    """Opening a cluster is what brings its schema and topics up to date."""
    async with platforms.cluster(Settings.load()):
        print("The database and the topics are up to date.")


def _reachable_at(settings: Settings, host: str, port: int) -> Settings:
    if "public_url" in settings.model_fields_set:
        return settings
    name = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return settings.model_copy(update={"public_url": f"http://{name}:{port}"})
