"""CUDA streams and events."""

from __future__ import annotations

import operator
import threading
from numbers import Integral
from typing import Any, Self, TypeVar

from strida import _core, exceptions

_Kind = TypeVar("_Kind")


class _Scopes(threading.local):
    def __init__(self) -> None:
        self.previous: list[_core._Stream] = []


_scopes = _Scopes()


def _expect(operation: str, kind: type[_Kind], value: object) -> _Kind:
    if not isinstance(value, kind):
        raise exceptions.TypeError(f"{operation}: expected a strida.cuda.{kind.__name__}, but got {value!r}")
    return value


def as_device(operation: str, device: object) -> _core.Device | str | None:
    """A `device` argument of `strida.cuda`, where a GPU may also be given by its index, as in PyTorch and CuPy."""
    if device is None or isinstance(device, _core.Device | str):
        return device
    if isinstance(device, bool) or not isinstance(device, Integral):
        raise exceptions.TypeError(f"{operation}: expected a device or a GPU's index, but got {device!r}")
    return f"cuda:{device}"


def _handle_of(stream: Any) -> int:
    protocol = getattr(stream, "__cuda_stream__", None)
    if protocol is not None:
        return operator.index(protocol()[1])
    # PyTorch's and CuPy's names from before the protocol.
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if isinstance(handle, bool) or not isinstance(handle, Integral):
        raise exceptions.TypeError(f"Stream.wrap: expected a CUDA stream or its handle, but got {stream!r}")
    return int(handle)


class Stream:
    """A queue of work on one GPU. In its `with` block, this thread's operations on that GPU go to it.

    An operation takes its stream at its call, whenever it runs. Strida orders the uses of an array on different
    streams by itself. A new stream does not wait for the default one.
    """

    __module__ = "strida.cuda"
    __slots__ = ("__weakref__", "_stream")

    def __init__(self, device: _core.Device | str | int | None = None) -> None:
        self._stream = _core._cuda_new_stream(as_device("Stream", device))

    @classmethod
    def _of(cls, stream: _core._Stream) -> Self:
        self = cls.__new__(cls)
        self._stream = stream
        return self

    @classmethod
    def wrap(cls, stream: object, device: _core.Device | str | int | None = None) -> Self:
        """Another library's stream, which is kept alive, or a `cudaStream_t` that its owner keeps alive."""
        # A stream has one owner, and neither a number nor another wrapper of it keeps it alive.
        owner = None if isinstance(stream, Integral | Stream) else stream
        return cls._of(_core._cuda_wrap_stream(_handle_of(stream), as_device("Stream.wrap", device), owner))

    @property
    def device(self) -> _core.Device:
        """The GPU that it is on."""
        return self._stream.device()

    @property
    def handle(self) -> int:
        """The `cudaStream_t`, which is 0 for the default stream."""
        return self._stream.handle()

    def synchronize(self) -> None:
        """Starts the stream's pending arrays, and waits for all its work."""
        self._stream.synchronize()

    def query(self) -> bool:
        """Starts the stream's pending arrays, and tells whether all its work has ended."""
        return self._stream.query()

    def record(self, event: Event | None = None) -> Event:
        """Records `event` here, or a new one, and returns it."""
        event = Event() if event is None else _expect("Stream.record", Event, event)
        event.record(self)
        return event

    def wait(self, other: Event | Stream) -> None:
        """Makes later work on this stream wait for an event, or for all that another stream has been given."""
        if isinstance(other, Stream):
            self._stream.wait_for_stream(other._stream)
        else:
            self._stream.wait_for_event(_expect("Stream.wait", Event, other)._event)

    def __enter__(self) -> Self:
        _scopes.previous.append(self._stream.make_current())
        return self

    def __exit__(self, *exception: object) -> None:
        _scopes.previous.pop().make_current()

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Stream):
            return NotImplemented
        return (self.device, self.handle) == (other.device, other.handle)

    def __hash__(self) -> int:
        return hash((self.device, self.handle))

    def __repr__(self) -> str:
        return f"<Stream {self.handle:#x} on {self.device}>"


class Event:
    """A point in a stream's work. One without `timing` is cheaper, and one that was never recorded counts as done."""

    __module__ = "strida.cuda"
    __slots__ = ("__weakref__", "_event")

    def __init__(self, *, timing: bool = True) -> None:
        self._event = _core._Event(bool(timing))

    @property
    def handle(self) -> int:
        """The `cudaEvent_t`, or 0 before the first `record`."""
        return self._event.handle()

    def record(self, stream: Stream | None = None) -> None:
        """Starts the pending arrays of `stream`, or of the current one, and marks the point after them."""
        self._event.record(None if stream is None else _expect("Event.record", Stream, stream)._stream)

    def synchronize(self) -> None:
        """Waits until the GPU has reached the event."""
        self._event.synchronize()

    def query(self) -> bool:
        """Whether the GPU has reached the event."""
        return self._event.query()


def elapsed_ms(start: Event, end: Event) -> float:
    """The GPU's time from one event to another, in milliseconds. It waits for both."""
    return _expect("elapsed_ms", Event, start)._event.elapsed_ms(_expect("elapsed_ms", Event, end)._event)


def default_stream(device: _core.Device | str | int | None = None) -> Stream:
    """CUDA's legacy default stream, which is each thread's current stream at first."""
    return Stream._of(_core._cuda_default_stream(as_device("default_stream", device)))


def current_stream(device: _core.Device | str | int | None = None) -> Stream:
    """The stream that this thread's operations on a GPU go to."""
    return Stream._of(_core._cuda_current_stream(as_device("current_stream", device)))


def set_current_stream(stream: Stream) -> Stream:
    """Makes `stream` the current one for its GPU on this thread, and returns the one that was."""
    return Stream._of(_expect("set_current_stream", Stream, stream)._stream.make_current())
