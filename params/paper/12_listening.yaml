profile: paper
recogniser: openai/whisper-large-v3-turbo
weak_recogniser: openai/whisper-tiny
snr: 5.0
draws: 2
seed: 0
