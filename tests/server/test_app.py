"""Server startup, API documentation and exception handling."""

import subprocess
import sys

from support.helpers import assert_cli_error, run_cli


def test_openapi_operation_ids_are_stable(server):
    paths = server.get("/openapi.json").json()["paths"]
    assert {route["operationId"] for methods in paths.values() for route in methods.values()} == {
        "health_health_get",
        "check_check_post",
        "search_search_post",
        "select_select_post",
        "parse_parse_post",
        "parse_batch_parse_batch_post",
        "list_models_models_get",
        "list_models_models_post",
        "process_process_get",
        "process_process_post",
    }


def test_openapi_json_examples_succeed(server):
    document = server.get("/openapi.json").json()
    tested_paths = set()
    for path, methods in document["paths"].items():
        content = methods.get("post", {}).get("requestBody", {}).get("content", {})
        if "application/json" in content:
            schema_name = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
            for example in document["components"]["schemas"][schema_name]["examples"]:
                assert server.post(path, json=example).status_code == 200, path
                tested_paths.add(path)
    assert tested_paths >= {"/parse", "/parse/batch"}


def test_openapi_process_examples_succeed(server):
    operations = server.get("/openapi.json").json()["paths"]["/process"]
    query = {item["name"]: item["schema"]["example"] for item in operations["get"]["parameters"]}
    form_schema = operations["post"]["requestBody"]["content"]["application/x-www-form-urlencoded"]["schema"]
    form = {name: schema["example"] for name, schema in form_schema["properties"].items()}
    assert set(query) == {"data", "model", "tokenizer", "input", "tagger", "parser", "output"}
    assert "\troot\t" in server.get("/process", params=query).json()["result"]
    assert "\troot\t" in server.post("/process", data=form).json()["result"]


def test_docs_page_loads_no_external_resources(server):
    html = server.get("/docs").text
    assert "swagger-ui" in html
    assert "://" not in html


def test_exception_handler_unsupported_method_sets_allow_header(server):
    response = server.get("/parse")
    assert response.status_code == 405
    assert response.headers["allow"] == "POST"


def test_serve_port_in_use_reports_error(server):
    assert_cli_error(run_cli("serve", "--port", server.base_url.port), "already in use", "--port")


def test_serve_invalid_treebank_reports_location(tmp_path):
    (tmp_path / "notes.conllu").write_text("Dogs bark.")
    assert_cli_error(run_cli("serve", "--port", 0, "--file", tmp_path / "notes.conllu"), "notes.conllu:1")


def test_serve_missing_extra_reports_install_command():
    script = "import sys; sys.modules['fastapi'] = None; from treewright.cli import main; main()"
    result = subprocess.run([sys.executable, "-c", script, "serve"], capture_output=True, text=True)
    assert_cli_error(result, 'pip install ".[server]"')
