"""The routes of a sitting: the page for a study's owner, and for colleagues who join them."""

import secrets
import threading
from base64 import b64encode
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from flask import Blueprint, Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from imaganation.files import digest
from imaganation.labels.people.design import choices, swatches
from imaganation.labels.people.page.desk import Desk, mark_of

# About what one picture takes, for the time that is left.
SECONDS = 2
REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; sandbox"


class Remade(NamedTuple):
    """The findings, or what went wrong if there is no `report`."""

    lines: list[str]
    report: Path | None


def joining(secret: str) -> str:
    """The secret in the colleagues' link, from which the owner's cannot be worked out."""
    return digest(secret, "join")[:24]


class _Sitting:
    def __init__(self, desk: Desk, secret: str, remake: Callable[[], Remade]) -> None:
        self._desk, self._secret, self._remake = desk, secret, remake
        self._ending: threading.Thread | None = None
        self._remade: Remade | None = None
        self._lock = threading.Lock()

    def _rater(self, key: str) -> str:
        return self._desk.author if self._is_owner(key) else self._desk.colleague(key) or abort(404)

    def _is_owner(self, key: str) -> bool:
        return secrets.compare_digest(key.encode(), self._secret.encode())

    def _again(self, key: str) -> ResponseReturnValue:
        return redirect(url_for(".rate", key=key), 303)

    def join(self, key: str) -> ResponseReturnValue:
        if not secrets.compare_digest(key.encode(), joining(self._secret).encode()):
            abort(404)
        if request.method == "POST":
            return self._again(self._desk.join())
        return render_template("join.html")

    def rate(self, key: str) -> ResponseReturnValue:
        desk, rater, owner = self._desk, self._rater(key), self._is_owner(key)
        if self._ending:
            return render_template("findings.html", key=key, owner=owner, remade=self._remade)
        if request.method == "POST":
            desk.answer(rater, request.form["image"], request.form["answer"])
            return self._again(key)
        done, wanted = desk.progress()
        shown = {"key": key, "owner": owner, "done": done, "undo": desk.last_answer(rater)}
        if not (found := desk.next(rater)):
            needs = [queue.needed(answers) for queue, answers in desk.answers()]
            goals = (min(n, len(q.order)) for (n, _), q in zip(needs, desk.queues, strict=True))
            more, width = max(sum(goals) - done, 0), max(width for _, width in needs)
            margin = desk.queues[0].margin
            return render_template("enough.html", more=more, width=width, margin=margin, **shown)
        queue, image = found
        return render_template(
            "sitting.html",
            wanted=wanted,
            minutes=max(round((wanted - done) * SECONDS / 60), 1),
            question=queue.question.as_asked(queue.name),
            choices=choices(queue.question),
            swatches=swatches(queue.question),
            image=mark_of(queue.name, image),
            picture=b64encode(desk.picture(queue, image)).decode(),
            description="The picture to rate",
            **shown,
        )

    def undo(self, key: str) -> ResponseReturnValue:
        if not self._ending:
            self._desk.undo(self._rater(key))
        return self._again(key)

    def more(self, key: str) -> ResponseReturnValue:
        self._rater(key)
        self._desk.plan()
        return self._again(key)

    def end(self, key: str) -> ResponseReturnValue:
        if not self._is_owner(key):
            abort(404)
        with self._lock:
            if not self._ending:
                # The report says so if more labels were on offer.
                if not self._desk.next(self._desk.author):
                    self._desk.plan()
                for queue in [queue for queue, answers in self._desk.answers() if answers]:
                    self._desk.commit(queue)
                self._ending = threading.Thread(target=self._run, daemon=True)
                self._ending.start()
        return self._again(key)

    def _run(self) -> None:
        self._remade = self._remake()

    def report(self, key: str) -> ResponseReturnValue:
        if not (self._is_owner(key) and self._remade and self._remade.report):
            abort(404)
        policy = {"Content-Security-Policy": REPORT_POLICY}
        return Response(self._remade.report.read_bytes(), headers=policy, mimetype="text/html")


def sitting_routes(desk: Desk, secret: str, remake: Callable[[], Remade]) -> Blueprint:
    routes, sitting = Blueprint("sitting", __name__), _Sitting(desk, secret, remake)
    routes.route("/join/<key>/", methods=["GET", "POST"])(sitting.join)
    routes.route("/rate/<key>/", methods=["GET", "POST"])(sitting.rate)
    routes.get("/rate/<key>/report.html")(sitting.report)
    for step in sitting.undo, sitting.more, sitting.end:
        routes.post(f"/rate/<key>/{step.__name__}")(step)
    return routes
