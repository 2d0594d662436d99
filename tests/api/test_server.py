"""The server as a real process: swaps, kills, a full disk and shutdown."""

import gc
import json
import shutil
import socket
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from conceptset.store.saved import sets
from conceptset.store.saved.database import open_saved_work
from conceptset.store.snapshots import Store
from tests.api.snapshots import add_copy
from tests.servers import app_client, serve, wait_for
from tests.support import invoke


@pytest.fixture
def query(snapshot):
    return {"seeds": [snapshot.library[0].items[0].concept_id]}


def save(client, name, description=""):
    new = {"name": name, "description": description, "expression": {"items": []}}
    return client.post("/v1/sets", json=new)


def saved_names(store):
    return {found.name for found in sets.list_sets(open_saved_work(store))}


def damage(store, snapshot_id):
    path = store.snapshots / snapshot_id / "counts" / "records.npy"
    start = path.read_bytes()[:200]
    path.unlink()
    path.write_bytes(start)


def test_workers_swap_snapshots_under_load_and_stop_gracefully(own_store, query):
    store = Store(own_store)
    old, new = store.current_id(), add_copy(store)
    with serve(own_store, "--workers", 2, env={"CONCEPTSET_LOG_FORMAT": "json"}) as server:
        answered, done = [], threading.Event()

        def ask():
            while not done.wait(0.1):
                reply = server.client.post("/v1/proposals", json=query).raise_for_status()
                answered.append(reply.json()["snapshot"])

        with ThreadPoolExecutor() as pool:
            askers = [pool.submit(ask) for _ in range(3)]
            try:
                wait_for(lambda: answered and server.log.read_text().count("Serving snap") == 2)
                store.promote(new)
                wait_for(lambda: answered[-1] == new and not store.in_use(old))
            finally:
                done.set()
        for asker in askers:
            asker.result()
        assert set(answered) == {old, new}

        counted = 'seconds_count{method="POST",route="/v1/proposals",status="200"}'
        wait_for(lambda: f"{counted} {len(answered)}.0" in server.client.get("/metrics").text, 5)
        lines = [json.loads(line) for line in server.log.read_text().splitlines()]
        logged = [line["snapshot"] for line in lines if line.get("route") == "/v1/proposals"]
        assert sorted(logged) == sorted(answered)

        body = json.dumps(query).encode()
        head = (
            "POST /v1/proposals HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\nExpect: 100-continue\r\n\r\n"
        )
        with socket.create_connection(("127.0.0.1", server.client.base_url.port)) as under_way:
            under_way.sendall(head.encode())
            assert b" 100 " in under_way.recv(100)
            server.process.terminate()
            with pytest.raises(TimeoutError):
                under_way.settimeout(1.5)
                under_way.recv(100)
            under_way.settimeout(30)
            under_way.sendall(body)
            assert b" 200 " in under_way.recv(100)
        assert server.process.wait(30) == 0


def test_a_damaged_snapshot_leaves_the_old_one_serving_even_after_a_restart(own_store, query):
    store = Store(own_store)
    old, new = store.current_id(), add_copy(store)
    store.promote(new)
    damage(store, new)
    with app_client(own_store) as client:
        problem = client.get("/v1/status").json()["problem"]
        assert "records.npy has 200 bytes" in problem
        assert client.post("/v1/proposals", json=query).json()["snapshot"] == old
        assert "conceptset_snapshot_refused 1.0" in client.get("/metrics").text

        store.roll_back()
        store.promote(mended := add_copy(store))
        wait_for(lambda: client.get("/health").json()["snapshot"] == mended)
        assert client.get("/v1/status").json()["problem"] is None


def test_what_cannot_be_read_is_named_and_the_rest_is_served(own_store, query):
    store = Store(own_store)
    old = store.current_id()
    for _ in range(2):
        store.promote(add_copy(store))
    # Root may read any file, but not a folder in its place.
    (own_store / "evaluation").mkdir()
    (own_store / "evaluation" / "report.json").write_text("{")
    manifests = [store.snapshots / each / "manifest.json" for each in store.ids()[1:]]
    for path in (*manifests, own_store / "last-refresh.json", own_store / "saved.sqlite"):
        path.unlink(missing_ok=True)
        path.mkdir()

    with app_client(own_store) as client:
        assert client.post("/v1/proposals", json=query).json()["snapshot"] == old
        status, metrics = client.get("/v1/status").json(), client.get("/metrics").text
        assert "manifest.json" in status["problem"] and "saved.sqlite" in status["problem"]
        assert "last-refresh.json cannot be read" in status["last_refresh"]["message"]
        assert 'outcome="unknown"' in metrics and "saved_work_failing 1.0" in metrics
        assert "damaged" in client.get("/v1/status/evaluation").json()["detail"]
        assert save(client, "too early").status_code == 503

        (own_store / "saved.sqlite").rmdir()
        assert save(client, "mended").status_code == 201


def test_no_acknowledged_save_is_lost_to_a_full_disk(own_store, small_disk):
    acknowledged, ballast = set(), small_disk / "ballast"
    with app_client(own_store, database=f"sqlite:///{small_disk}/saved.sqlite") as client:
        ballast.write_bytes(bytes(shutil.disk_usage(small_disk).free - 100_000))
        while (reply := save(client, name := f"set {len(acknowledged)}", "x" * 5000)).is_success:
            acknowledged.add(name)
        assert acknowledged and reply.status_code == 503
        assert "disk is full" in reply.json()["detail"]
        assert "disk is full" in client.get("/v1/status").json()["problem"]
        assert saved_names(small_disk) == acknowledged
        ballast.unlink()
        assert save(client, "after").status_code == 201
        assert client.get("/v1/status").json()["problem"] is None


def test_no_acknowledged_save_is_lost_to_a_kill(own_store):
    acknowledged = set()
    with serve(own_store) as server:

        def keep_saving(writer):
            with suppress(httpx.TransportError):
                for number in range(10_000):
                    save(server.client, name := f"{writer} {number}").raise_for_status()
                    acknowledged.add(name)

        with ThreadPoolExecutor() as pool:
            writers = [pool.submit(keep_saving, writer) for writer in range(4)]
            try:
                wait_for(lambda: len(acknowledged) > 60)
            finally:
                server.process.kill()
        for writer in writers:
            writer.result()
    assert saved_names(own_store) >= acknowledged
    with app_client(own_store) as client:
        assert save(client, "after").status_code == 201


def test_a_store_without_a_snapshot_gets_one_message(tmp_path):
    result = invoke("serve", "--store", tmp_path)
    assert result.code == 4
    assert "conceptset refresh" in result.err


def test_a_port_in_use_gets_one_message(own_store, api):
    result = invoke("serve", "--store", own_store, "--port", api.base_url.port)
    assert result.code == 2
    assert "--port" in result.err


def test_the_log_names_a_whole_route_and_nothing_that_was_typed(server):
    server.client.get("/WebAPI/vocabulary/CONCEPTSET/concept/987654321")
    wait_for(lambda: "GET /WebAPI/vocabulary/CONCEPTSET/concept/{" in server.log.read_text(), 5)
    assert "987654321" not in server.log.read_text()


def test_a_replaced_snapshot_is_freed_without_waiting_for_the_collector(own_store):
    store = Store(own_store)
    with app_client(own_store) as client:
        names = weakref.ref(client.app.state.live.served.snapshot.names)
        gc.disable()
        try:
            store.promote(add_copy(store))
            wait_for(lambda: names() is None, 20)
        finally:
            gc.enable()
