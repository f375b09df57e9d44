"""The non-adaptive learner of Algorithm 1, and its anchored variant: schedule, decode, match, solve."""
