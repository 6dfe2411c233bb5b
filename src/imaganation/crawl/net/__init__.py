"""Fetching, politely and safely. Every request of a crawl passes through `fetch.Fetcher`."""
