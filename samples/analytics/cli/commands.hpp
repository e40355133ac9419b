#pragma once

namespace funnel::analytics {

/// These return the exit status.
int kmeans_command(int argc, char** argv);
int pca_command(int argc, char** argv);

}  // namespace funnel::analytics
