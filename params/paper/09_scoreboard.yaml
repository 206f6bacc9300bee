profile: paper
source: figures
