"""A crawl into a folder: a Markdown file for each page, and an index in the batch format.

`mirror` is what users hold, and `refresh` runs the crawl. For each URL, `planner` says what to ask, `page_change`
decides what the answer means for the page's file, and `recorder` writes that into the `folder`.
`search_index` finds passages in it.
"""
