"""The egress proxy. `pinned-http proxy` is its public face. Every outward connection is made by the pinned client."""
