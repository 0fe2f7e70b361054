"""The registry of feeds. No other module outside `readers` names one."""

from horace.precompute.mapping.mapped_feed import MappedFeed
from horace.precompute.parsing.feed import Feed
from horace.precompute.readers.aliases import AliasesFeed
from horace.precompute.readers.gmax import GmaxFeed
from horace.precompute.readers.handycapper import HandycapperFeed
from horace.precompute.readers.hkjc import HkjcFeed
from horace.precompute.readers.hong_kong import HongKongFeed
from horace.precompute.readers.netkeiba import NetkeibaFeed
from horace.precompute.readers.new_york import NewYorkFeed
from horace.precompute.readers.plain import PlainFeed
from horace.precompute.readers.rpscrape import RpscrapeFeed
from horace.precompute.readers.vet_findings import VetFindingsFeed

# Of two schemas that match a header equally well, the earlier wins.
FEEDS: list[Feed] = [
    NewYorkFeed(),
    HongKongFeed(),
    GmaxFeed(),
    HkjcFeed(),
    VetFindingsFeed(),
    RpscrapeFeed(),
    NetkeibaFeed(),
    HandycapperFeed(),
    PlainFeed(),
    MappedFeed(),
    AliasesFeed(),
]

SCHEMAS = [schema for feed in FEEDS for schema in feed.schemas]
FEED_TABLES = {table.name: table for feed in FEEDS for table in feed.tables}
UNDATED_TABLES = [name for name, table in FEED_TABLES.items() if not table.is_dated]
FEED_JOINS = [join for feed in FEEDS for join in feed.joins]
