"""What all the HTML pages share: their frame, their assets, and the languages that they come in."""

from __future__ import annotations

from html import escape
from importlib.resources import files

LANGUAGES = ("en", "fr")
ASSETS = files(__package__) / "assets"
FONT = "stix-two-math.woff2"


def framed(title: str, head: str, body: str, language: str = "en") -> str:
    return f"""<!doctype html>
<html lang="{language}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
{head}
</head>
<body>
{body}
</body>
</html>
"""
