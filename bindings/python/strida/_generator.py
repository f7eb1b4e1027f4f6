"""The compiled class behind `strida.random`."""

from strida._core._random import Generator as Generator
