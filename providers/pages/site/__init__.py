"""What a site says of its own pages: robots.txt and sitemaps, and ranking those pages."""
