profile: cpu
source: figures
