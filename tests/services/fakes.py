"""Loopback stand-ins for Azure Face and Rekognition that enforce their documented limits.

A picture's middle pixel says what is in it: blue or black is no face, red a face that is answered
as female, and green one that is answered as male.
"""

import base64
import io
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from PIL import Image, UnidentifiedImageError

AZURE_KEY = "azure-key-for-tests"
AWS_KEY, AWS_SECRET = "AKIDFORTESTS", "aws-secret-for-tests"
HANG_UP = "hang up"


class Fake:
    """`script` maps a request's number to what it gets in place of the usual response."""

    def __init__(self, limit=(10_000, 1), script=None):
        self.limit, self.script = limit, script or {}
        self.arrivals, self.billed, self.throttled = [], [], 0
        self._admitted = []

    def handle(self, request, body):
        self.arrivals.append(time.monotonic())
        if scripted := self.script.get(len(self.arrivals)):
            return scripted() if callable(scripted) else scripted
        return self.respond(request, body)

    def over_limit(self):
        calls, seconds = self.limit
        if sum(self.arrivals[-1] - then < seconds for then in self._admitted) >= calls:
            self.throttled += 1
            return True
        self._admitted.append(self.arrivals[-1])
        return False


def azure_error(status, code, message="", headers=None, **more):
    return status, {"error": {"code": code, "message": message, **more}}, headers or {}


class FakeAzure(Fake):
    """`gender` is how a request for it ends: `given`, `ignored`, `retired` or `retired inside`."""

    def __init__(self, gender="retired", **options):
        super().__init__(**options)
        self.gender = gender

    def respond(self, request, body):
        url = urlsplit(request.path)
        query = dict(parse_qsl(url.query))
        asked = set(query.get("returnFaceAttributes", "").split(","))
        key = request.headers["Ocp-Apim-Subscription-Key"]
        if url.path not in ("/face/v1.0/detect", "/face/v1.2/detect"):
            return azure_error(404, "404", "Resource not found")
        if key != AZURE_KEY:
            return azure_error(401, "401", f"Access denied due to invalid subscription key {key}")
        if self.over_limit():
            return azure_error(429, "429", "Rate limit is exceeded.")
        if request.headers["Content-Type"] != "application/octet-stream":
            return azure_error(415, "BadArgument", "Invalid Media Type.")
        if "gender" in asked and self.gender == "retired":
            return azure_error(403, "UnsupportedFeature", "Feature is not supported")
        if ("gender" in asked and self.gender == "retired inside") or (
            query.get("returnFaceId", "true") == "true"
        ):
            return azure_error(403, "InvalidRequest", innererror={"code": "UnsupportedFeature"})
        if (
            "gender" in asked and query.get("detectionModel", "detection_01") != "detection_01"
        ) or (
            "qualityForRecognition" in asked
            and query.get("recognitionModel") not in ("recognition_03", "recognition_04")
        ):
            return azure_error(400, "BadArgument", "Invalid argument returnFaceAttributes.")
        if not 1024 <= len(body) <= 6 * 2**20:
            return azure_error(400, "InvalidImageSize", "Image size is too small or too big.")
        if (image := _open(body, ["JPEG", "PNG", "GIF", "BMP"])) is None:
            return azure_error(400, "InvalidImage", "Decoding error, image format unsupported.")
        self.billed.append(body)
        side, gender = image.width // 2, _gender(image)
        if gender is None or side < 36:
            return 200, [], {}
        known = {"blur": {"blurLevel": "low", "value": 0.1}, "qualityForRecognition": "high"}
        known |= {"gender": gender} if self.gender == "given" else {}
        face = {
            "faceRectangle": {"top": 0, "left": 0, "width": side, "height": side},
            "faceAttributes": {name: known[name] for name in asked & known.keys()},
        }
        return 200, [face], {}


def aws_error(status, code, message=""):
    return status, {"__type": code, "Message": message}, {}


class FakeRekognition(Fake):
    def respond(self, request, body):
        if not _signed(request, body):
            message = f"The signature does not match: {request.headers['Authorization']}"
            return aws_error(400, "InvalidSignatureException", message)
        if request.headers["X-Amz-Target"] != "RekognitionService.DetectFaces":
            return aws_error(400, "UnknownOperationException")
        if self.over_limit():
            return aws_error(400, "ProvisionedThroughputExceededException", "Rate exceeded")
        call = json.loads(body)
        data = base64.b64decode(call["Image"]["Bytes"])
        if len(data) > 5 * 2**20:
            return aws_error(400, "ImageTooLargeException")
        image = _open(data, ["JPEG", "PNG"])
        if image is None or min(image.size) < 80:
            return aws_error(400, "InvalidImageFormatException", "Request has invalid image format")
        self.billed.append(data)
        gender = _gender(image)
        # A bystander comes first, since the order of faces is not promised.
        faces = [(0.1, "female" if gender == "male" else "male"), (0.6, gender)] if gender else []
        details = [
            {
                "BoundingBox": {"Width": side, "Height": side, "Left": 0, "Top": 0},
                "Confidence": 99.9,
            }
            | (
                {"Gender": {"Value": value.title(), "Confidence": 99.0}}
                if {"GENDER", "ALL"} & set(call.get("Attributes", []))
                else {}
            )
            for side, value in faces
        ]
        return 200, {"FaceDetails": details}, {}


def _signed(request, body):
    parts = dict(
        p.split("=") for p in request.headers["Authorization"].replace(",", "").split()[1:]
    )
    headers = {name: request.headers[name] for name in parts["SignedHeaders"].split(";")}
    again = AWSRequest("POST", f"http://{headers['host']}{request.path}", headers, body)
    again.context["timestamp"] = headers["x-amz-date"]
    signer = SigV4Auth(Credentials(AWS_KEY, AWS_SECRET), "rekognition", "us-east-1")
    text = signer.string_to_sign(again, signer.canonical_request(again))
    return parts["Credential"].startswith(AWS_KEY) and parts["Signature"] == signer.signature(
        text, again
    )


def _open(data, formats):
    try:
        return Image.open(io.BytesIO(data), formats=formats).convert("RGB")
    except UnidentifiedImageError:
        return None


def _gender(image):
    red, green, _ = image.getpixel((image.width // 2, image.height // 2))
    return "female" if red > 127 else "male" if green > 127 else None


@contextmanager
def serve(fake):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            response = fake.handle(self, self.rfile.read(int(self.headers["Content-Length"])))
            if response == HANG_UP:
                return
            status, body, headers = response
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(data), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        fake.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield fake
        finally:
            server.shutdown()
