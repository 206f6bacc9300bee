profile: demo
source: figures
