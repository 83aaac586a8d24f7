"""RNA-seq reads in, counts and TPM by gene out, through Trimmomatic and kallisto."""
