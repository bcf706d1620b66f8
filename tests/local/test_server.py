"""A real server and worker, in processes of their own."""

import socket
import sys

import pytest

from benchmarks import faults, service
from rowcast.cli.main import main
from tests.local.server import Server, reached, traces_in, until, upload
from tests.samples import customers, noise, saved


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served")) as server:
        yield server


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux lets one process set another's limits.")
def test_a_full_disk_loses_nothing(server):
    assert faults.full_disk(server)["writes refused"] == 6


def test_two_servers_and_a_command_share_a_home_and_a_name(server):
    assert faults.shared_home(server, 4)["versions"] == 4


def test_cancelling_a_long_job_frees_the_worker(server):
    with server.client() as client:
        long_job = upload(client, noise(20_000, 10), "long.csv", model="neural_network")
        assert reached(client, long_job, "training")["status"] == "training"
        client.post(f"/v1/jobs/{long_job}/cancel").raise_for_status()
        assert faults.train(client, "short")["version"] == 1
        assert client.get(f"/v1/jobs/{long_job}").json()["status"] == "cancelled"
        assert client.get("/v1/models/long").status_code == 404


def test_an_upload_that_a_kill_cut_short_goes_with_its_model(server):
    def half_written():
        return [path for path in scratch.rglob("*") if path.is_file() and b"absconded" in path.read_bytes()]

    scratch = server.home / "service" / "scratch"
    with server.client() as client:
        url = client.post("/v1/jobs", json={"filename": "kestrel.csv"}).json()["upload"]["url"]
    head = f"POST {url} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n"
    head += "Content-Type: multipart/form-data; boundary=b\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f'{head}--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n'.encode())
        connection.sendall(b"1,absconded\n" * 20_000)
        until(half_written)
        server.kill()
    server.start()
    assert half_written()
    with server.client() as client:
        assert client.delete("/v1/models/kestrel").status_code == 204
    assert traces_in(server.home, "kestrel", "absconded") == []


def test_the_speed_benchmark_s_load_meets_no_error(server, tmp_path):
    lines = list(service.measure(server, saved(tmp_path, customers(40)), seconds=0.3, records=3, uploads=1, ids=True))
    assert [line.rpartition(", ")[2] for line in lines if line.endswith("errors")] == ["0 errors"] * 4
    assert sum("meanwhile" in line for line in lines) == 7
    assert lines[3].startswith("health of 175 remembered answers")


def test_killing_the_server_and_the_worker_loses_nothing(server):
    tally = faults.kills(server, 2)
    assert (tally["server kills"], tally["worker kills"]) == (1, 1)
    assert tally["versions"] >= tally["accepted uploads"] > 1


def test_kills_lose_no_appended_row_answer_outcome_or_rule(server):
    tally = faults.months(server, 2)
    assert (tally["server kills"], tally["worker kills"]) == (1, 1) and tally["health"] >= 1


@pytest.mark.parametrize("token", ["", "short", "é" * 20, "rck_" * 5])
def test_any_address_but_loopback_needs_a_token(monkeypatch, capsys, token):
    monkeypatch.setenv("ROWCAST_TOKEN", token)
    monkeypatch.delattr(socket, "create_server")
    assert main(["serve", "--host", "0.0.0.0"]) == 2
    assert "ROWCAST_TOKEN" in capsys.readouterr().err


def test_a_port_in_use_gets_a_clear_message(server, capsys):
    assert main(["serve", "--port", str(server.port)]) == 2
    assert "Choose another --port" in capsys.readouterr().err
