"""Paid labellers: Azure Face and Amazon Rekognition."""

from imaganation.labels.services.cache import forget_replies
from imaganation.labels.services.run import service_votes

__all__ = ["forget_replies", "service_votes"]
