"""Remembers a sentence encoder's vectors, which are most of the cost of opening a project."""

import io
import logging
from collections.abc import Sequence

import numpy as np

from conceptset.arrays import Floats
from conceptset.variables.vectors import Encode

#: Processors round differently, so one encoder's vectors agree only this closely.
TOLERANCE = 0.005
#: Encoding this many texts takes long enough to mention.
MANY = 2000

log = logging.getLogger(__name__)


class Encodings:
    """An `Encode` that encodes no text twice."""

    def __init__(self, encode: Encode, packed: bytes | None = None) -> None:
        """`packed` is ignored if another encoder made it."""
        self._encode = encode
        self._known: dict[str, np.ndarray] = {}
        #: Whether it knows more than `packed` did.
        self.has_learnt = False
        if packed:
            arrays = np.load(io.BytesIO(packed))
            texts, vectors = arrays["texts"].tobytes().decode().split("\n"), arrays["vectors"]
            probe = encode(texts[:1])[0]
            if probe.shape == vectors[0].shape and np.allclose(probe, vectors[0], atol=TOLERANCE):
                self._known.update(zip(texts, vectors, strict=True))

    def __call__(self, texts: Sequence[str]) -> Floats:
        if missing := [text for text in dict.fromkeys(texts) if text not in self._known]:
            if len(missing) >= MANY:
                log.info("Encoding %s descriptions.", f"{len(missing):,}")
            # Rounded at once, so that a project maps the same before and after it is reopened.
            self._known.update(zip(missing, self._encode(missing).astype(np.float16), strict=True))
            self.has_learnt = True
        return np.array([self._known[text] for text in texts], np.float32)

    def packed(self) -> bytes:
        """The texts are wordings, which hold no line break."""
        buffer = io.BytesIO()
        texts = np.frombuffer("\n".join(self._known).encode(), np.uint8)
        np.savez(buffer, texts=texts, vectors=np.array(list(self._known.values())))
        return buffer.getvalue()
