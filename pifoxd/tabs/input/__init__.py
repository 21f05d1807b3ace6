"""The steps of an action: each sends its input once, under a guard, and gives a typed outcome."""
