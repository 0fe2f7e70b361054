"""`horace live`: scoring races from a feed while they are being run."""
