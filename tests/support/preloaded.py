"""What the fork server imports, once, so that the servers forked from it need not.

Nothing here may import aiohttp, which reads SSL_CERT_FILE at once: a test sets that for its server.
"""

import gc
from importlib import import_module

gc.disable()
for _module in (
    "ian_cli.main",
    "ian_common.bus.kafka",
    "ian_common.checkpoints.kafka_witness",
    "ian_inference.qdrant_index",
    "ian_server.modes",
    "jinja2",
    "openai.resources.chat",
    "openai.resources.embeddings",
    "tests.support.forking",
):
    import_module(_module)
_services = import_module("ian_server.services")
for _service in _services.SERVICES:
    _services.module_of(_service)
gc.freeze()
gc.enable()
