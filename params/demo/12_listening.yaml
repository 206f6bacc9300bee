profile: demo
recogniser: openai/whisper-small
weak_recogniser: openai/whisper-tiny
snr: 5.0
draws: 2
seed: 0
