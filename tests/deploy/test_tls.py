import pytest

from tests.support.api import CHAIN
from tests.support.deploy_tools import self_signed
from tests.support.operating import fails_to, with_only
from tests.support.processes import Process, free_port, is_listening
from tests.support.programs import local_programs
from tests.support.servers import Cluster

LOGIN = 'org.apache.kafka.common.security.plain.PlainLoginModule required user_memory="hunter2";'


@pytest.fixture
def certificate_and_key(tmp_path):
    return self_signed(tmp_path)


@pytest.fixture
def redis_url(tmp_path, certificate_and_key):
    (certificate, key), port = certificate_and_key, free_port()
    options = f"""--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no --dir {tmp_path}
        --tls-cert-file {certificate} --tls-key-file {key} --requirepass hunter2"""
    redis = Process(["redis-server", *options.split()], tmp_path / "redis-tls.log")
    redis.launch()
    redis.wait_until(lambda: is_listening(port))
    yield f"rediss://:hunter2@127.0.0.1:{port}?ssl_ca_certs={certificate}"
    redis.kill()


def test_a_cluster_reaches_kafka_and_redis_over_tls(tmp_path, certificate_and_key, redis_url):
    (certificate, key), port = certificate_and_key, free_port()
    (store := tmp_path / "store.pem").write_text(key.read_text() + certificate.read_text())
    properties = f"""
        listeners=PLAINTEXT://127.0.0.1:{{port}},CONTROLLER://{{controller}},SASL_SSL://127.0.0.1:{port}
        listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
        ssl.keystore.type=PEM
        ssl.keystore.location={store}
        ssl.truststore.type=PEM
        ssl.truststore.location={certificate}
        listener.name.sasl_ssl.ssl.client.auth=required
        sasl.enabled.mechanisms=PLAIN
        listener.name.sasl_ssl.plain.sasl.jaas.config={LOGIN}
    """
    settings = {
        "redis_url": redis_url,
        "kafka_servers": f"127.0.0.1:{port}",
        "kafka_ca_file": certificate,
        "kafka_cert_file": certificate,
        "kafka_key_file": key,
        "kafka_sasl_mechanism": "PLAIN",
        "kafka_username": "memory",
        "kafka_password": "hunter2",
    }
    with local_programs(tmp_path, properties) as programs:
        programs.processes["kafka"].wait_until(lambda: is_listening(port))
        cluster = with_only(Cluster(tmp_path, programs, **settings), "webhooks")
        with cluster, cluster.owner() as api:
            api.append("over TLS")
            api.wait_for_workers(CHAIN, "webhooks")
            assert api.verify()["verified"] and "Redis" not in cluster.output
        for wrong in ({"kafka_password": "hunter3"}, {"kafka_ca_file": ""}):
            said = fails_to(cluster, "migrate", **wrong)
            assert "Cannot use Kafka" in said and "hunter" not in said
