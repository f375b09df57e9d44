"""Claims about telling two softmax or leverage-score models apart, after Gu, Song and Yin."""
