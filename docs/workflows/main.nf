// The views, as [NAME=]PATH[::KEY] with commas between them, and any options of `ajive fit`.
params.views = 'genes=sample_data/nutrimouse/gene.csv,sample_data/nutrimouse/lipid.csv'
params.annotations = 'sample_data/nutrimouse/samples.csv'
params.options = ''

def quoted(word) {
    "'" + word.toString().replace("'", "'\\''") + "'"
}

// [NAME=, PATH, ::KEY]
def partsOf(view) {
    def found = (view =~ /^([^=\/]+=)?(.*?)(::.*)?$/)[0]
    [found[1] ?: '', found[2], found[3] ?: '']
}

// Each file is staged in a folder of its own, so two may have one name, or be one file with two keys.
def staged(views) {
    views.withIndex().collect { view, place ->
        def parts = partsOf(view)
        quoted("${parts[0]}view${place + 1}/${file(parts[1]).name}${parts[2]}")
    }.join(' ')
}

process FIT {
    cpus 2
    memory '4 GB'
    publishDir 'results', mode: 'copy'

    input:
    val views
    path files, stageAs: 'view?/*', arity: '1..*'
    path annotations, stageAs: 'annotations'

    output:
    path 'fit'

    script:
    """
    ajive fit ${staged(views)} -o fit --threads ${task.cpus} --memory ${task.memory.toBytes()} \\
        --annotations annotations ${params.options}
    """
}

process FINDINGS {
    publishDir 'results', mode: 'copy'

    input:
    path fit
    val views
    path files, stageAs: 'view?/*', arity: '1..*'
    path annotations, stageAs: 'annotations'

    output:
    path 'associations.csv'
    path 'features.csv'
    path 'report.html'

    script:
    """
    ajive associate ${fit} annotations -o associations.csv
    ajive features ${fit} ${staged(views)} -o features.csv
    ajive report ${fit} --annotations annotations -o report.html
    """
}

workflow {
    def views = params.views.tokenize(',')
    def files = views.collect { view -> file(partsOf(view)[1], checkIfExists: true) }
    def annotations = file(params.annotations, checkIfExists: true)
    FINDINGS(FIT(views, files, annotations), views, files, annotations)
}
