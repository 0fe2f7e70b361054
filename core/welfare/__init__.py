"""A flag for a vet to look at: a horse that slowed abnormally. It is no probability of injury."""
