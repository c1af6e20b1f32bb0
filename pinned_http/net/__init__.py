"""The seam, and the networks behind it. The only folder that imports socket or ssl."""
