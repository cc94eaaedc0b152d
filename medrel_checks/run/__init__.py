"""One run: its settings, plan and jobs, the measuring of each job, and its folder."""
