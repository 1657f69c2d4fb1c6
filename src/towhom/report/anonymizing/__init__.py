"""Replace people's names and ids throughout an analysed chat."""
