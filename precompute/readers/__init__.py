"""One reader for each feed, and what they share: schemas, sheets of text, and the values in them."""
