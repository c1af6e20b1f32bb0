"""Reading a site by its links and sitemaps. `traversal` chooses the URLs, and `crawl` runs their jobs."""
