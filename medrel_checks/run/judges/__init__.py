"""Testing a judge: the labelled pairs, asking for its rulings, scoring them, and the record."""
