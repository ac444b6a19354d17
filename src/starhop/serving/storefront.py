"""The demo's small shop, whose lists come from the widget."""

from html import escape
from typing import Annotated

from fastapi import FastAPI, Query, Response

from starhop.logs.hashes import hash_id
from starhop.serving.routes import add_file

_PICTURE = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">
<rect width="100" height="100" fill="hsl({hue} 55% 90%)"/>
<circle cx="50" cy="50" r="30" fill="hsl({hue} 45% 42%)"/>
<text x="50" y="58" text-anchor="middle" font-family="sans-serif" font-size="22" fill="#fff">
{initials}</text></svg>"""


def add_storefront(app: FastAPI) -> None:
    add_file(app, "/shop", "shop.html")
    add_file(app, "/shop.js", "shop.js")
    add_file(app, "/shop.css", "shop.css")

    @app.get("/picture", include_in_schema=False)
    async def picture(of: Annotated[str, Query(max_length=200)]) -> Response:
        """A simulated product has no photograph."""
        initials, hue = "".join(word[0] for word in of.split())[:3], hash_id(of.partition(" ")[2]) % 360
        return Response(_PICTURE.format(hue=hue, initials=escape(initials)), media_type="image/svg+xml")
