"""The conventions of Hong Kong racing that its two feeds share."""

DIVIDEND_STAKE = 10.0  # HK$
GRIFFIN_CLASS = 5.0  # newcomers' races are no grade below class 5, so they rank with class 4
