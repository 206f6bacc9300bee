profile: paper
