"""The panels of the pages, one package for each subject."""
