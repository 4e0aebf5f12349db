"""Test drivers that need only Python, bash and the TileGemm tools."""
