profile: cpu
steps: 6000
synthetic_steps: 1500
vldb_repeats: 3
language_model: HuggingFaceTB/SmolLM2-360M
rescored_vldb_tasks: 1200
rescored_clips: 100
phrase_steps: 1000
sequence_model: facebook/bart-base
thresholds: [0.3, 0.5, 0.7, 0.85]
seed: 0
