#!/usr/bin/python3
"""Turns a page of docs/ into the HTML that a dialog's Help button opens: help-page.py PAGE HTML"""

import html
import re
import sys
from pathlib import Path

import markdown

STYLE = "body{font-family:sans-serif;max-width:60em;margin:auto}td,th{padding:.3em;text-align:left}img{max-width:100%}"


def main() -> None:
    page, result = map(Path, sys.argv[1:])
    text = page.read_text(encoding="utf-8")
    title = html.escape(text.partition("\n")[0].lstrip("# "))
    body = markdown.markdown(re.sub(r"\]\(([\w-]+)\.md", r"](\1.html", text), extensions=["extra", "toc"])
    head = f'<!DOCTYPE html>\n<meta charset="utf-8">\n<title>{title}</title>\n<style>{STYLE}</style>\n'
    result.write_text(head + body + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
