"""HTTP/1.1 as bytes in and bytes out. No I/O, and the only folder that imports h11."""
