"""Random programs, and what checks them. `python -m programs` runs many."""
