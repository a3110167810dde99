params.views = 'sample_data/nutrimouse/{gene,lipid}.csv'
params.annotations = 'sample_data/nutrimouse/samples.csv'

process FIT {
    cpus 2
    memory '4 GB'
    publishDir 'results', mode: 'copy'

    input:
    path views

    output:
    path 'fit'

    script:
    """
    ajive fit ${views} -o fit --threads ${task.cpus} --memory ${task.memory.toBytes()}
    """
}

process FINDINGS {
    publishDir 'results', mode: 'copy'

    input:
    path fit
    path views
    path annotations

    output:
    path 'associations.csv'
    path 'features.csv'
    path 'report.html'

    script:
    """
    ajive associate ${fit} ${annotations} -o associations.csv
    ajive features ${fit} ${views} -o features.csv
    ajive report ${fit} --annotations ${annotations} -o report.html
    """
}

workflow {
    views = Channel.fromPath(params.views).toSortedList()
    FINDINGS(FIT(views), views, file(params.annotations))
}
