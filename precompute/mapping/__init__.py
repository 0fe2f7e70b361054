"""Tables that have no reader of their own, read as the plain format through synonyms or a user's mapping."""
