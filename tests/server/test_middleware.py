"""Origin and host checks."""

import pytest
from support.sample_data import IMPLAUSIBLE_TREE

CROSS_ORIGIN_HEADERS = {"Origin": "http://other.example", "Access-Control-Request-Method": "POST"}


@pytest.mark.parametrize(("method", "path"), [("GET", "/models"), ("OPTIONS", "/process")])
def test_origin_middleware_udpipe_route_allows_cross_origin(server, method, path):
    response = server.request(method, path, headers=CROSS_ORIGIN_HEADERS)
    assert response.status_code == 200
    assert response.headers["access-control-allow-origin"] == "*"


@pytest.mark.parametrize(
    ("method", "path"), [("POST", "/parse"), ("OPTIONS", "/parse"), ("GET", "/workbench/settings")]
)
def test_origin_middleware_other_route_rejects_cross_origin(server, method, path):
    response = server.request(method, path, headers=CROSS_ORIGIN_HEADERS)
    assert response.status_code == 403
    assert "access-control-allow-origin" not in response.headers


def test_origin_middleware_page_forbids_framing(server):
    assert "frame-ancestors 'none'" in server.get("/").headers["content-security-policy"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Host": "odd_name.example"},
        {"Host": "other.example", "Origin": "http://other.example"},
    ],
)
def test_origin_middleware_untrusted_site_cannot_access_file(file_server, headers):
    file_server.path.write_bytes(IMPLAUSIBLE_TREE.encode())
    revision = file_server.get("/workbench/file").json()["revision"]
    deletion = {"revision": revision, "start": 0, "n_removed": 1, "conllu": ""}
    assert file_server.get("/workbench/file", headers=headers).status_code == 403
    assert file_server.patch("/workbench/file", json=deletion, headers=headers).status_code == 403
    assert file_server.path.read_bytes() == IMPLAUSIBLE_TREE.encode()


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("GET", "/"),
        ("GET", "/page/main.js"),
        ("GET", "/workbench/settings"),
        *(
            ("POST", f"/workbench/{name}")
            for name in ("import", "initial-status", "complete", "uncertainties", "view", "edit")
        ),
    ],
)
def test_origin_middleware_untrusted_host_cannot_access_workbench(server, method, path):
    response = server.request(method, path, headers={"Host": "other.example"})
    assert response.status_code == 403
    assert "--host" in response.json()["detail"]


def test_origin_middleware_api_accepts_any_host(server):
    assert server.post("/parse", json={"text": "Go"}, headers={"Host": "other.example"}).status_code == 200
