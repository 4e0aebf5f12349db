"""The benchmark: `python -m tilegemm.bench`. Its modules are not an API."""
