from pathlib import Path

from support.sample_data import GAPPING_CONLLU, IMPLAUSIBLE_TREE, add_status_comment
from support.workbench_page import open_treebank, press_keys

import treewright


def test_figure_buttons_download_what_write_produces(page, file_server, tmp_path):
    open_treebank(page, file_server, add_status_comment(GAPPING_CONLLU + IMPLAUSIBLE_TREE, "done"))
    press_keys(page, "ArrowDown")
    _, sentence = treewright.read(file_server.path)
    for button_name, file_name in [("SVG", "odd.svg"), ("TikZ", "odd.tex")]:
        with page.expect_download() as download:
            page.get_by_role("button", name=button_name).click()
        treewright.write(sentence, tmp_path / file_name)
        assert download.value.suggested_filename == file_name
        assert Path(download.value.path()).read_bytes() == (tmp_path / file_name).read_bytes()
