"""The rating page's routes. Every step is a plain form, and a redirect acknowledges a vote.

Pictures are embedded in the page, so no address serves one and a rater sees only their batch.
"""

import re
import secrets
from base64 import b64encode
from typing import Any

from flask import Blueprint, Flask, abort, current_app, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from imaganation.files import digest
from imaganation.labels.people.design import choices, swatches
from imaganation.labels.people.page.admission import is_owner
from imaganation.labels.people.page.slots import RaterSlots, Seat

COMPLETION = "https://app.prolific.com/submissions/complete?cc="
RATER_ID = re.compile(r"\w[\w.@+-]{0,99}")
# It holds the tokens of the last raters who began in this browser.
COOKIE, COOKIE_SECONDS, COOKIE_RATERS = "rater", 90 * 86400, 50
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'self'; "
    "script-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    # The address holds the rater's token.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex, noimageindex",
}
routes = Blueprint("page", __name__)


def create_app(slots: RaterSlots, invitation: str | None = None, own_page: str = "") -> Flask:
    """With an `invitation` and no `study_id`, anyone but the owner needs that in their link.

    The plain address leads the owner to `own_page`, if there is one.
    """
    app = Flask(__name__)
    app.config.update(
        DESK=slots, INVITATION=invitation, OWN_PAGE=own_page, SEND_FILE_MAX_AGE_DEFAULT=3600
    )
    app.jinja_env.globals["page"] = slots.settings.page
    app.register_blueprint(routes)
    return app


def _desk() -> RaterSlots:
    return current_app.config["DESK"]


def _seat(token: str) -> Seat:
    return _desk().seat(token) or abort(404)


def _resume(token: str) -> Response:
    return redirect(url_for(".resume", token=token), 303)


def _start() -> str:
    """The first page's address, which only those who were admitted may see."""
    return url_for(".welcome", **admitting(_desk(), current_app.config["INVITATION"]))


def admitting(slots: RaterSlots, invitation: str | None) -> dict[str, Any]:
    """The parameter that a rater's link must have."""
    study_id = slots.settings.page.study_id
    return {"STUDY_ID": study_id} if study_id else {"invitation": invitation} if invitation else {}


def _is_admitted() -> bool:
    needed = admitting(_desk(), current_app.config["INVITATION"])
    given = {name: request.args.get(name, "").encode() for name in needed}
    if all(secrets.compare_digest(given[name], needed[name].encode()) for name in needed):
        return True
    return "invitation" in needed and is_owner(request.environ)


def _notice(
    heading: str, text: str, status: int, ways: dict[str, str], **more: object
) -> ResponseReturnValue:
    """`ways` are the addresses at which the rater can go on, by their wording."""
    token = (request.view_args or {}).get("token")
    seat = _desk().seat(token) if token and status != 500 else None
    prolific = seat.turn.on_prolific if seat else "PROLIFIC_PID" in request.args
    page = render_template(
        "notice.html", heading=heading, text=text, ways=ways, prolific=prolific, **more
    )
    return page, status


@routes.after_app_request
def _protect(response: Response) -> Response:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


@routes.app_errorhandler(HTTPException)
def _explain(error: HTTPException) -> ResponseReturnValue:
    token = (request.view_args or {}).get("token")
    if token and error.code != 404:
        ways = {"Go on": url_for("page.resume", token=token)}
    else:
        ways = {"Go to the start": url_for("page.welcome")}
    if error.code == 500:
        return _notice("That did not work", "Your last step was not saved.", 500, ways)
    return _notice(error.name, "This address does not work.", error.code or 400, ways)


@routes.route("/", methods=["GET", "POST"])
def welcome() -> ResponseReturnValue:
    slots = _desk()
    if (own := current_app.config["OWN_PAGE"]) and not request.args and is_owner(request.environ):
        return redirect(own, 303)
    if not _is_admitted():
        text = "Please open the whole link that you were given."
        return _notice("This link is incomplete", text, 403, {})
    if slots.census.reworded:
        text = "Its questions have been reworded. Please come back once it has been run again."
        return _notice("The study is not open", text, 409, {"Check again": request.full_path})
    linked = _parameter("PROLIFIC_PID") or _parameter("rater")
    rater = linked or request.form.get("rater", "").strip()
    session = _parameter("SESSION_ID") if linked else ""
    recorded = session if session or _parameter("PROLIFIC_PID") else None
    # A double click sends the form twice, and the browser never sees the first reply. So the
    # token follows from the form.
    ticket = request.form.get("ticket", "")
    token = digest(ticket, rater.casefold())[:32] if len(ticket) > 20 else None
    kept = [one for one in request.cookies.get(COOKIE, "").split(".") if one]
    problem = ""
    if request.method == "POST":
        if not RATER_ID.fullmatch(rater):
            problem = "Please enter your ID: letters and digits, without spaces."
        elif not request.form.get("consent"):
            problem = "Please tick the box to take part."
        else:
            token = slots.admit(rater, recorded, token) or token
    known = slots.returning(rater)
    # Knowing an id is not enough to see or change its answers: that takes a secret.
    if known and (known.token in [token, *kept] or (session and session == known.session)):
        return _resume_here(known.token, kept)
    # In a browser that has been used, the form is also the way back in.
    if known or not (slots.has_room(rater) or (kept and not rater)):
        return _turn_away(rater)
    page = render_template(
        "welcome.html",
        paragraphs=re.split(r"\n\s*\n", slots.settings.page.consent),
        ask_id=not linked,
        used=bool(kept),
        rater=rater,
        problem=problem,
        ticket=secrets.token_urlsafe(16),
    )
    return page, 400 if problem else 200


def _parameter(name: str) -> str:
    # Prolific's preview leaves its placeholders unfilled.
    value = request.args.get(name, "")
    return value if RATER_ID.fullmatch(value) else ""


def _resume_here(token: str, kept: list[str]) -> Response:
    response = _resume(token)
    tokens = [*(one for one in kept if one != token), token][-COOKIE_RATERS:]
    response.set_cookie(
        COOKIE,
        ".".join(tokens),
        COOKIE_SECONDS,
        secure=request.is_secure,
        httponly=True,
        samesite="Lax",
    )
    return response


def _turn_away(rater: str) -> ResponseReturnValue:
    if rater and _desk().is_known(rater):
        text = (
            "If it is yours, go on in the browser in which you began, or ask the researcher for "
            "your own link."
        )
        ways = {} if "PROLIFIC_PID" in request.args else {"Enter another ID": _start()}
        return _notice("This ID has already taken part", text, 409, ways)
    text = "Thank you for your interest. A place may open later if someone does not finish."
    return _notice("The study is full", text, 409, {"Check again": request.full_path})


@routes.get("/r/<token>/")
def resume(token: str) -> ResponseReturnValue:
    seat = _seat(token)
    if seat.is_open:
        return redirect(_address(token, seat, seat.answered), 303)
    more = not seat.closed and _desk().has_room(seat.turn.name)
    if seat.closed and not (seat.finished and seat.items):
        text = "You were taken out of this study, or asked to leave it. Your answers are not used."
        return _notice("Your part has ended", text, 410, {"Go to the start": _start()})
    if seat.displaced:
        minutes = _desk().settings.page.abandon_minutes
        text = f"After {minutes:g} minutes without an answer, your pictures went to someone else."
        ways = {} if more else {"Check for a free place": url_for(".resume", token=token)}
        another = more and url_for(".another", token=token)
        return _notice("Your place has been filled", text, 409, ways, another=another)
    code = _desk().settings.page.completion_code if seat.turn.on_prolific else None
    return render_template(
        "done.html",
        token=token,
        more=more,
        failed=seat.failed,
        prolific=code and COMPLETION + code,
        leave=code and not (more or seat.failed) and "finished" in request.args,
        **_identity(seat),
    )


def _identity(seat: Seat) -> dict[str, str]:
    """Colleagues share computers, so their pages say whose they are. Prolific's raters do not."""
    return {"rater": seat.turn.name, "start": _start()} if seat.turn.session is None else {}


def _address(token: str, seat: Seat, index: int) -> str:
    if index == len(seat.items):
        return url_for(".finish", token=token, seat_id=seat.id)
    return url_for(".item", token=token, seat_id=seat.id, position=seat.items[index].position)


@routes.route("/r/<token>/<int:seat_id>/<int:position>", methods=["GET", "POST"])
def item(token: str, seat_id: int, position: int) -> ResponseReturnValue:
    seat = _seat(token)
    reachable = [item.position for item in seat.items[: seat.answered + 1]]
    if not seat.is_open or seat.id != seat_id or position not in reachable:
        return _resume(token)
    index = reachable.index(position)
    shown = seat.items[index]
    if request.method == "POST":
        if request.form["answer"] not in choices(seat.question):
            abort(400)
        _desk().answer(seat, shown, request.form["answer"])
        return redirect(_address(token, _seat(token), index + 1), 303)
    return render_template(
        "item.html",
        number=index + 1,
        count=len(seat.items),
        question=seat.question.as_asked(seat.name),
        choices=choices(seat.question),
        swatches=swatches(seat.question),
        chosen=shown.answer,
        picture=b64encode(_desk().picture(shown.image)).decode(),
        description=_desk().census.cards.get(shown.image, "The face to rate"),
        back=index and _address(token, seat, index - 1),
        onward=shown.answer and _address(token, seat, index + 1),
        **_identity(seat),
    )


@routes.route("/r/<token>/<int:seat_id>/finish", methods=["GET", "POST"])
def finish(token: str, seat_id: int) -> ResponseReturnValue:
    seat = _seat(token)
    if seat.id != seat_id or seat.answered < len(seat.items) or seat.closed:
        return _resume(token)
    if request.method == "POST":
        _desk().finish(seat)
        return redirect(url_for(".resume", token=token, finished=1), 303)
    if not seat.is_open:
        return _resume(token)
    back = seat.items and _address(token, seat, len(seat.items) - 1)
    return render_template("finish.html", count=len(seat.items), back=back, **_identity(seat))


@routes.post("/r/<token>/another")
def another(token: str) -> ResponseReturnValue:
    _desk().another(_seat(token))
    return _resume(token)
