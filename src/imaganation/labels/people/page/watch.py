"""The researcher's view of a collection. Its address holds a secret that raters never see."""

import secrets
from collections.abc import Callable

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from imaganation.errors import InputError
from imaganation.labels.people.census import Census
from imaganation.labels.people.progress import Progress, progress_of
from imaganation.labels.people.removal import decide

Widths = Callable[[Progress], list[str]]


def watch_routes(census: Census, secret: str, widths: Widths) -> Blueprint:
    routes = Blueprint("watch", __name__, url_prefix="/watch/<key>")

    def progress(key: str) -> Progress:
        if not secrets.compare_digest(key.encode(), secret.encode()):
            abort(404)
        return progress_of(census)

    @routes.get("/")
    def view(key: str) -> str:
        now = progress(key)
        drawn = census.design.drawn
        return render_template("watch.html", key=key, now=now, widths=widths(now), drawn=drawn)

    @routes.post("/")
    def drop(key: str) -> ResponseReturnValue:
        progress(key)
        if not (reason := request.form["reason"].strip()):
            abort(400)
        try:
            decide(census, "dropped", [request.form["rater"]], reason)
        except InputError:
            abort(400)
        return redirect(url_for(".view", key=key), 303)

    @routes.get("/approve.txt")
    def approve(key: str) -> Response:
        return Response(
            "".join(f"{id}\n" for id in progress(key).to_approve), mimetype="text/plain"
        )

    return routes
