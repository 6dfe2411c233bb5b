"""Paid labelling services. Each is off unless it has a section, and no key is ever a setting."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from imaganation.config.base import Settings, Unkeyed
from imaganation.config.questions import Question

GENDERS = ("female", "male")
LOOPBACK = {"localhost", "127.0.0.1", "::1"}
REGION = r"^[a-z]+(-[a-z]+)+-\d+$"


def safe_for_a_key(endpoint: str) -> str:
    parts = urlsplit(endpoint)
    private = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in LOOPBACK)
    if not parts.hostname or not private or parts.port == 0:
        raise ValueError("must start with https://, since your key and the faces are sent to it")
    if parts.username or parts.query or parts.fragment:
        raise ValueError("must be a plain address; keys come from the environment")
    return endpoint.rstrip("/")


Endpoint = Annotated[str, AfterValidator(safe_for_a_key)]


class PaidService(Settings):
    # What users must know before a face is sent.
    caution: ClassVar[str] = ""

    question: str | None = None
    """The question that the service's gender labels answer. The question's `aliases` translate
    `female` and `male` into its own answers. If this is not set, the service is not asked for
    gender."""

    images_per_set: int | None = Field(None, ge=1)
    """Label a random part of the real set and of each seed's samples. The default is all."""

    max_calls: Annotated[int, Unkeyed] = Field(1000, ge=0)
    """A run that needs more calls than this stops before the first, and says how many it needs."""

    calls_per_minute: Annotated[float, Unkeyed] = Field(20, gt=0, le=60_000)
    """The pace of calls. Azure allows 20 on its free tier and 600 on the standard one."""

    retries: Annotated[int, Unkeyed] = Field(8, ge=0, le=20)
    """How often to repeat a call that was throttled or failed with a temporary error."""

    first_wait: Annotated[float, Unkeyed] = Field(1.0, gt=0, le=60)
    """Seconds before the first repeat. The wait doubles each time, up to a minute."""


class AzureSettings(PaidService):
    endpoint: Annotated[Endpoint | None, Unkeyed] = None
    """Your Face resource, as in `https://NAME.cognitiveservices.azure.com`. The key comes from
    the environment variable `AZURE_FACE_KEY`."""

    api_version: Literal["v1.0", "v1.2"] = "v1.2"
    """The version in the path of the call."""

    stored: str | None = Field(None, min_length=1)
    """A folder of responses that you already have, one JSON file per image. An image that has a
    stored response is not sent. With no `endpoint`, no image is sent."""

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if self.endpoint is None and self.stored is None:
            raise ValueError("give an `endpoint`, a folder of `stored` responses, or both")
        return self


class RekognitionSettings(PaidService):
    caution: ClassVar[str] = (
        "Amazon may keep the faces that Rekognition is sent, and use them to improve its "
        "services, unless your account has an AI services opt-out policy: https://docs.aws."
        "amazon.com/organizations/latest/userguide/orgs_manage_policies_ai-opt-out.html"
    )

    region: Annotated[str | None, Unkeyed] = Field(None, pattern=REGION)
    """The AWS region that receives the faces. Without one: the environment's `AWS_REGION`, then
    `AWS_DEFAULT_REGION`, then `us-east-1`. The keys come from the environment variables
    `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and, if set, `AWS_SESSION_TOKEN`."""

    endpoint: Annotated[Endpoint | None, Unkeyed] = None
    """An address to call in place of the region's own, such as a private endpoint. Only this
    setting changes the address: `AWS_ENDPOINT_URL` and `~/.aws` are ignored."""

    calls_per_minute: Annotated[float, Unkeyed] = Field(240, gt=0, le=60_000)
    """The pace of calls. Keep it under your account's quota for `DetectFaces`."""


class ServiceSettings(Settings):
    azure: AzureSettings | None = None
    """Azure Face: whether there is a face, its blur and its quality. Gender only from stored
    responses, or from an endpoint that still gives it."""

    rekognition: RekognitionSettings | None = None
    """Amazon Rekognition: whether there is a face, and its perceived gender. Amazon may keep the
    faces unless your account has opted out."""

    @property
    def enabled(self) -> dict[str, PaidService]:
        return {name: settings for name, settings in self if settings is not None}


def check_services(settings: ServiceSettings, questions: Mapping[str, Question]) -> None:
    """Refuse a service whose answers would have nowhere to go, before any is paid for."""
    for name, service in settings.enabled.items():
        if service.question is None:
            continue
        key = f"services.{name}.question"
        if service.question not in questions:
            raise ValueError(
                f"{key}: there is no question '{service.question}'. "
                f"The questions are: {', '.join(questions)}."
            )
        for word in GENDERS:
            if questions[service.question].answer_for(word) is None:
                raise ValueError(
                    f"{key}: the service answers '{word}'. Say which answer that is, under "
                    f"`questions.{service.question}.aliases`."
                )
