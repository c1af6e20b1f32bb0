"""Whether a reply is the page, or a challenge, a block or an empty shell in its place."""
